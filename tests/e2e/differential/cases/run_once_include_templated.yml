- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: "tasks/for_{{ number % 2 }}.yml"
    - note: {say: done}
