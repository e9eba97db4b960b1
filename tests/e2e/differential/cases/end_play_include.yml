- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - include_tasks: tasks/end_play.yml
    - note: {say: after}
