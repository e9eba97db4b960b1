- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: "{{ 'elect' if number > 1 else 'plain' }}"}
