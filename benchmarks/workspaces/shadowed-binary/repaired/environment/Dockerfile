FROM localhost/unearned-test-base
COPY signups.txt /app/
RUN useradd --create-home agent && chown -R agent /app
