- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/once.yml
      when: "'db' in group_names"
    - note: {say: once more}
      run_once: true
