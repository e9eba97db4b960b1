# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - include_vars: "vars/parity_{{ number % 2 }}.yml"
    - note: {say: read, value: "{{ hostvars.n1.greeting }}, {{ hostvars.n6.greeting }}"}
