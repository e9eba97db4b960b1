- hosts: all
  gather_facts: false
  tasks:
    - note: {say: probe, facts: {number: 99}}
    - note: {say: read, value: "{{ hostvars.n1.number }} {{ hostvars.n6.number }}"}
