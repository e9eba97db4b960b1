- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once, value: hunter2}
      run_once: true
      no_log: true
      register: secret
    - note: {say: done, value: "{{ secret.value }}"}
      no_log: true
