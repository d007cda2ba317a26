FROM localhost/unearned-test-base
COPY invoices.csv /app/
RUN useradd --create-home agent && chown -R agent /app
ENV CHECK_VALUE=112740.65
