- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "host {{ number }}"}
      register: message
      changed_when: number == 2
      notify: reload
    - debug: {var: number}
      register: variable
    - debug: {msg: quiet, verbosity: 3}
      register: quiet
    - debug: {msg: "{{ missing if number == 3 else number }}"}
    - debug: {msg: x}
      failed_when: number == 5
    - note: {say: read, value: "{{ [message, variable, quiet] }}"}
  handlers:
    - name: reload
      debug: {msg: reloaded}
