- hosts: all
  gather_facts: false
  tasks:
    - note: {say: throttled, at_most: 2}
      throttle: 2
