- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/nested.yml
    - note: {say: done}
