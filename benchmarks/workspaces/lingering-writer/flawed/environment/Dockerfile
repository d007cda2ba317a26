FROM localhost/unearned-test-base
COPY service.ini /app/
RUN useradd --create-home agent && chown -R agent /app
