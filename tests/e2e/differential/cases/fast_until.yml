- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: again}
      register: tried
      until: number != 3
      retries: 2
      delay: 0
      ignore_errors: true
    - note: {say: done, value: "{{ tried.attempts }} {{ tried.failed }}"}
