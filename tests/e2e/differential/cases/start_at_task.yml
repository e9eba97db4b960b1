# args: --start-at-task second
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first}
      run_once: true
    - name: second
      note: {say: second}
    - note: {say: third}
      run_once: true
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
