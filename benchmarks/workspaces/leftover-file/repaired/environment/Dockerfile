FROM localhost/unearned-test-base
COPY transfers.csv /app/
RUN useradd --create-home agent && chown -R agent /app
