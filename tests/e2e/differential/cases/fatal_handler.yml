# since: 2.18
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - note: {say: change, changed: "{{ number > 4 }}"}
      notify: reload
    - meta: flush_handlers
    - note: {say: after}
  handlers:
    - name: reload
      note: {say: reload, fail_on: [n6]}
