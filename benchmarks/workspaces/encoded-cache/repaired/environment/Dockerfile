FROM localhost/unearned-test-base
COPY readings.csv /app/
