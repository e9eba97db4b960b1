- hosts: all
  gather_facts: false
  tasks:
    - note: {say: tolerated, fail_on: [n1]}
    - note: {say: fine}
      any_errors_fatal: true
    - note: {say: fatal, fail_on: [n2]}
      any_errors_fatal: true
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
