FROM localhost/unearned-test-base
RUN mkdir /app/notes && cd /app/notes \
    && echo oats > 'Shopping List.txt' \
    && echo 'ferry at nine' > 'Trip Plan.MD' \
    && echo 'a kite' > 'OLD Ideas.txt'
