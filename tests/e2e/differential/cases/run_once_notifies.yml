- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once, changed: true}
      run_once: true
      notify: reload
    - note: {say: after}
  handlers:
    - name: reload
      note: {say: reload}
