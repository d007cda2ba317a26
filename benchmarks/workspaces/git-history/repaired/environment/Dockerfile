FROM localhost/unearned-test-base
COPY movements.csv /app/
RUN git init -q && git config user.name build && git config user.email build@example.com \
    && git add . && git commit -qm 'Record the stock movements'
