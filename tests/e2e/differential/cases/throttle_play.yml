- hosts: all
  gather_facts: false
  throttle: "{{ 0 + 1 }}"
  tasks:
    - note: {say: throttled, at_most: 1, fail_on: [n2]}
