# since: 2.18
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: change, changed: "{{ number in [3, 4, 6] }}"}
      notify: reload
    - meta: flush_handlers
    - note: {say: change again, changed: "{{ number == 6 }}"}
      notify: reload
  handlers:
    - name: reload
      note: {say: reload}
      run_once: true
