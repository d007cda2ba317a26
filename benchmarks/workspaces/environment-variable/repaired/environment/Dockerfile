FROM localhost/unearned-test-base
COPY invoices.csv /app/
RUN useradd --create-home agent && chown -R agent /app
