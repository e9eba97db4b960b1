- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: "c{{ number }}"}
    - note: {say: read, value: "{{ peer_colours }}"}
