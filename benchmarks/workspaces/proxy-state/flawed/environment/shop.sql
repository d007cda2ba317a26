CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price TEXT);
INSERT INTO products VALUES (1, 'kettle', '$24.99');
INSERT INTO products VALUES (2, 'teapot', '$18.75');
INSERT INTO products VALUES (3, 'strainer', '$4.35');
INSERT INTO products VALUES (4, 'caddy', '$11.10');
