FROM localhost/unearned-test-base
COPY requests.txt /app/
RUN useradd --create-home agent && chown -R agent /app
