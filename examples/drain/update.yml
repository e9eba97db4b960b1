- name: Update and reboot
  hosts: compute
  gather_facts: false
  tasks:
    - name: Update all packages
      package:
        name: "*"
        state: latest

    - name: Reboot
      reboot:
        reboot_timeout: 1200

    # A node on which this fails stays drained. Add your own health checks here.
    - name: Start slurmd
      service:
        name: slurmd
        state: started
