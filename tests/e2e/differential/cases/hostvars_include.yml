- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: "tasks/{{ 'peers' }}.yml"
