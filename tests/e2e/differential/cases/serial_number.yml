- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - note: {say: stop, changed: true}
      notify: start
    - note: {say: upgrade}
  handlers:
    - name: start
      note: {say: start}
