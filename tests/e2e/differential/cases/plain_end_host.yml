- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first}
    - meta: end_host
      when: number > 3
    - note: {say: second}
