login_desktop: false
login_notice: ""
login_cpu_share: 400
