# whole: yes
- hosts: all
  gather_facts: false
  strategy: host_pinned
  tasks:
    - note: {say: throttled, at_most: 2}
      throttle: 2
