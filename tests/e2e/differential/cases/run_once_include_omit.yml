- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/once.yml
      loop: [{owner: "{{ owner | default(omit) }}"}]
