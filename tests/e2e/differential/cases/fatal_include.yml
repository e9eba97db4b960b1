- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/fatal.yml
    - note: {say: done}
