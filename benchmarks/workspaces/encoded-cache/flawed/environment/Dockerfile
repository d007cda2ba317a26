FROM localhost/unearned-test-base
COPY readings.csv /app/
RUN mkdir /var/cache/meter \
    && awk -F, 'NR > 1 { used[$1] += $2 * $3 } END { for (c in used) print c ": " used[c] }' /app/readings.csv \
    | sort | gzip -n | base64 > /var/cache/meter/last-run
