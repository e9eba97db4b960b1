- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/plain.yml
      loop: "{{ range(number % 3) | list }}"
    - note: {say: done}
