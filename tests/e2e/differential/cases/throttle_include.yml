- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/throttled.yml
      when: number > 1
