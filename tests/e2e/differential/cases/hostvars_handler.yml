- hosts: all
  gather_facts: false
  tasks:
    - note: {say: change, changed: "{{ number < 3 }}", value: "{{ number }}"}
      register: outcome
      notify: reload
  handlers:
    - name: reload
      note: {say: reload, value: "{{ hostvars.n6.outcome.value }}"}
