- hosts: all
  gather_facts: false
  serial: 4
  tasks:
    - meta: end_batch
      when: number == 1
    - note: {say: after}
