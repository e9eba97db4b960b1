clushible_module(report clushible_fleet clushible_sys nlohmann_json::nlohmann_json)
clushible_embed(report page_markup page/page.html)
clushible_embed(report page_style page/page.css)
clushible_embed(report page_script page/page.js)
