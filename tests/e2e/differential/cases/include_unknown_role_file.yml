- hosts: all
  gather_facts: false
  vars: {stage: "{{ 'count' if number is defined else 'main' }}"}
  tasks:
    - include_role: {name: late, tasks_from: "{{ stage }}"}
