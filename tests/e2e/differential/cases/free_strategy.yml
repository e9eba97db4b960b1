- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - note: {say: first, changed: true, fail_on: [n2]}
      notify: reload
    - include_tasks: tasks/plain.yml
  handlers:
    - name: reload
      note: {say: reload}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once}
      run_once: true
    - note: {say: done}
