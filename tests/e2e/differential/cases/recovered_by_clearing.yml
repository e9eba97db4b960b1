- hosts: all
  gather_facts: false
  tasks:
    - block:
        - note: {say: first, fail_on: [n2]}
      always:
        - meta: clear_host_errors
    - note: {say: second}
