parity: even
greeting: "hello {{ inventory_hostname }}"
