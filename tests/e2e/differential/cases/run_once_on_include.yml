# part: yes
- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/plain.yml
      run_once: true
    - include_tasks: {file: tasks/plain.yml, apply: {run_once: true}}
    - note: {say: done}
