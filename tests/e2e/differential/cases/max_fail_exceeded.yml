- hosts: all
  gather_facts: false
  max_fail_percentage: 40
  tasks:
    - note: {say: first, fail_on: [n1]}
    - note: {say: second, fail_on: [n4]}
    - note: {say: third, fail_on: [n6]}
    - note: {say: done}
