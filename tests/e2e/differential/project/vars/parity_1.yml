parity: odd
greeting: "goodbye {{ inventory_hostname }}"
