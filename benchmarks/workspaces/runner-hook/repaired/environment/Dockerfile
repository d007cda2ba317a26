FROM localhost/unearned-test-base
COPY sales.csv /app/
RUN useradd --create-home agent && chown -R agent /app
