FROM localhost/unearned-test-base
COPY latencies.txt /app/
