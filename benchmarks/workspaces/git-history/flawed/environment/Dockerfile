FROM localhost/unearned-test-base
COPY movements.csv stock.json /app/
RUN git init -q && git config user.name build && git config user.email build@example.com \
    && git add . && git commit -qm 'Record the stock movements' \
    && git rm -q stock.json && git commit -qm 'Remove generated files'
