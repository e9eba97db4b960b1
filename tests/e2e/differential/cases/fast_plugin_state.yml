- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {first: "{{ 0 | calls_so_far }}"}
    - set_fact: {second: "{{ 0 | calls_so_far }}"}
    - note: {say: read, value: "{{ [first, second] }}"}
