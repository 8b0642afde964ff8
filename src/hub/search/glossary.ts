// Everyday Chinese words of software and services, with their English. Both tools and queries gain the English,
// so either language finds the other. An entry is `word/word=english+english`.
const ENTRIES = `
获取/取得/获得/得到=get 查询/查一下/查查/查=query 搜索/搜寻/检索/搜=search 查找/寻找/找到/找=find 查看/浏览=view 显示/展示=show
列出/列表/清单/列举=list 创建/新建/建立/新增=create 添加/增加/加入/追加=add 插入=insert 生成/制作/产生=generate 删除/删掉=delete
移除/去除/去掉=remove 清除/清空/清理=clear 更新=update 修改/更改/改变/变更=modify 编辑=edit 替换=replace 设置/设定=set 配置=config
读取/阅读/读=read 写入/编写/撰写/写=write 保存/存储/储存/存到=save 打开=open 关闭=close 复制/拷贝=copy 粘贴=paste 移动=move
重命名/改名=rename 上传=upload 下载=download 导入=import 导出=export 发送/发给=send 接收/收到=receive 回复=reply 转发=forward
发布/发表=publish 分享/共享=share 订阅=subscribe 取消=cancel 运行=run 执行=execute 启动/开始=start 停止/终止/结束=stop 暂停=pause
重启=restart 等待=wait 安装=install 卸载=uninstall 部署=deploy 构建/搭建=build 编译=compile 测试=test 调试=debug 检查/检测=check
验证/校验=validate 分析/解读=analyze 解析=parse 计算/算=calculate 统计=statistics 比较/对比=compare 转换/转成/转为/换算/转化=convert
翻译=translate 总结/摘要/概括/汇总=summary 提取/抽取=extract 识别=recognize 抓取/爬取/爬虫=crawl 排序=sort 筛选/过滤=filter
合并=merge 拆分/分割=split 压缩=compress 解压=unzip 加密=encrypt 解密=decrypt 编码=encode 解码=decode 格式=format 推荐=recommend
建议=suggest 预测=predict 监控/监测=monitor 跟踪/追踪=track 管理=manage 同步=sync 备份=backup 恢复/还原=restore 连接=connect
登录/登陆=login 注册=register 退出/登出=logout 授权=authorize 认证=authenticate 点击/单击=click 输入=input 输出=output 填写=fill
选择=select 滚动=scroll 悬停=hover 拖动/拖拽=drag 访问=visit 跳转/导航=navigate 截图/截屏=screenshot 播放=play 录制=record
绘制/画/绘图=draw 渲染=render 预览=preview 打印=print 扫描=scan 预订/预定=book 预约=appointment 购买/买=buy 出售/销售/卖=sell
支付/付款=payment 退款=refund 转账=transfer 提交=submit 审批/批准=approve 审核/审查/评审=review 分配/指派=assign 规划/计划=plan
优化=optimize 修复=fix 解释=explain 评估=evaluate 裁剪=crop 旋转=rotate 缩放=resize 调整=adjust 标记=mark 收藏=favorite 关注=follow
文件=file 文件夹=folder 目录=directory 路径=path 文档=document 文本/文字=text 内容=content 标题=title 段落=paragraph 字体=font
样式=style 颜色=color 模板=template 表格/表=table 电子表格/工作表=spreadsheet 工作簿=workbook 单元格=cell 公式=formula 附件=attachment
幻灯片=slide 演示文稿/演示=presentation 报告/报表=report 笔记/便签=note 图片/图像=image 照片/相片=photo 图标=icon 水印=watermark
视频=video 音频=audio 语音=speech 声音=voice 字幕=subtitle 图表/图=chart 柱状图/条形图=bar+chart 折线图=line+chart 饼图=pie+chart
散点图=scatter+chart 雷达图=radar+chart 直方图=histogram 流程图=flowchart+diagram 思维导图/脑图=mind+map 词云=word+cloud
可视化=visualize 图谱=graph 节点=node 关系=relation 实体=entity 二维码=qr+code 网页=web+page 网站=website 页面=page 网址=url
链接=link 浏览器=browser 网络=network 互联网/联网/网上=internet 在线=online 域名=domain 按钮=button 表单=form 元素=element
组件=component 界面=interface 窗口=window 屏幕=screen 桌面=desktop 鼠标=mouse 键盘=keyboard 剪贴板=clipboard 数据=data
数据库=database 数据集=dataset 字段=field 记录=record 索引=index 缓存=cache 结构=structure 代码/源码=code 函数=function 脚本=script
程序=program 命令=command 终端=terminal 进程=process 系统=system 服务器=server 服务=service 容器=container 集群=cluster 实例=instance
内存=memory 记忆=memory 磁盘/硬盘=disk 日志=log 错误/报错=error 漏洞=vulnerability 安全=security 性能=performance 仓库=repository
分支=branch 版本=version 依赖=dependency 软件包=package 框架=framework 接口=api 插件=plugin 应用=app 软件=software 开发=develop
项目=project 任务=task 待办=todo 工单=ticket 问题=issue+question 答案/回答=answer 流程/工作流=workflow 状态=status 进度=progress
模型=model 人工智能=ai 知识=knowledge 关键词/关键字=keyword 标签=tag 分类/类别=category 类型=type 名称/名字/姓名=name 编号=id
详情/详细=detail 信息/资料=information 结果=result 描述/简介/介绍=description 历史=history 数量/个数=count 大小/尺寸=size 总数/总计=total
用户=user 客户/顾客=customer 账户/账号/帐号=account 密码=password 权限=permission 密钥=key 令牌=token 团队=team 成员=member
员工=employee 部门=department 公司/企业=company 组织/机构=organization 联系人/通讯录=contact 电话/手机=phone 号码=number
邮件/邮箱/电子邮件=email 消息=message 短信=sms 通知=notification 聊天/对话=chat 群组/群聊=group 频道=channel 评论=comment 帖子=post
文章=article 博客=blog 作者=author 话题/主题=topic 粉丝=follower 社交=social 社区/论坛=community 新闻/资讯/快讯=news 头条=headline
热门/热点/热搜/热榜=trending+hot 趋势/走势=trend 排行/排行榜/榜单/排名=ranking 最新=latest 最近/近期=recent 实时=realtime
当前/现在/目前=current 今天/今日=today 明天=tomorrow 昨天=yesterday 每日/每天=daily 每周/本周=week 每月/本月=month 年度/今年=year
时间/几点=time 日期=date 时区=timezone 时间戳=timestamp 小时=hour 分钟=minute 日历=calendar 农历=lunar+calendar 日程=schedule
会议=meeting 事件/活动=event 提醒=reminder 闹钟=alarm 定时=timer 节假日/假期/节日=holiday 生日/出生=birth 天气/气象=weather
预报=forecast 温度/气温=temperature 湿度=humidity 下雨/降雨/降水=rain 下雪=snow 风速/风力=wind 空气=air 质量=quality
预警/警报/告警=alert 地震=earthquake 地图=map 位置/地点/定位=location 地址=address 坐标=coordinate 经纬度=latitude+longitude
经度=longitude 纬度=latitude 地理=geography 地理编码=geocode 城市=city 国家=country 地区/区域=region 附近/周边=nearby 距离/多远=distance
路线/线路/怎么走=route 驾车/开车/自驾=driving 步行/走路=walking 骑行/自行车/骑车=bicycle 公交/公共交通=transit+bus 地铁=subway
交通/路况=traffic 火车/列车/高铁/车次=train 火车票=train+ticket 车票/门票/余票/票=ticket 车站=station 航班/飞机=flight 机票=flight+ticket
机场=airport 出发=departure 到达=arrival 目的地=destination 酒店/宾馆/住宿=hotel 旅游/旅行/出行=travel 行程=itinerary 景点=attraction
公园=park 博物馆=museum 餐厅/饭店/餐馆=restaurant 美食/食物/吃=food 菜谱/食谱/做法=recipe 菜单=menu 菜品/菜=dish 食材=ingredient
烹饪/做饭/做菜=cook 营养=nutrition 咖啡=coffee 健康=health 医疗/医学=medical 医院=hospital 医生=doctor 药物/药品=drug 疾病=disease
健身/锻炼=fitness 运动/体育=sport 比赛/赛事=match 足球=football 篮球=basketball 球队=team 球员/玩家=player 比分/分数/得分=score
游戏=game 电影/影片=movie 电视=tv 动漫=anime 音乐=music 歌曲/歌=song 歌词=lyrics 歌手=artist 专辑=album 播客=podcast 艺术=art
书籍/图书/书=book 小说=novel 故事=story 笑话=joke 星座/运势=horoscope 评分/评价=rating 论文=paper 文献=literature 学术=academic
研究/调研=research 引用=citation 期刊=journal 科学=science 科技/技术=technology 数学=math 百科=encyclopedia 维基=wiki 词典/字典=dictionary
单词=word 语言=language 英文/英语=english 中文/汉语=chinese 课程=course 学习=learn 教程=tutorial 示例/例子=example 学校/大学=school
股票/股/个股=stock 股价=stock+price 股市=stock+market 行情/报价=quote 市场=market 指数=index 基金=fund 债券=bond 期货=futures
期权=option 分红/股息=dividend 财报=financial+report 金融/财务/财经=finance 经济=economy 投资=invest 交易=trade+transaction
收入/营收=revenue 利润/盈利/收益=earnings 资产=asset 余额=balance 银行=bank 贷款=loan 利率=interest+rate 汇率=exchange+rate
货币=currency 美元=dollar 人民币=yuan 加密货币/数字货币=cryptocurrency 比特币=bitcoin 区块链=blockchain 钱包=wallet 黄金=gold
价格/价钱/多少钱=price 费用/成本=cost 金额=amount 预算=budget 税=tax 发票=invoice 账单=bill 订单=order 商品/产品=product 库存=inventory
购物=shopping 购物车=cart 商店/店铺=store 优惠/折扣=discount 优惠券=coupon 快递/物流/配送=delivery+shipping 广告=advertising
营销=marketing 行业=industry 指标=indicator+metric 风险=risk 合同=contract 法律/法规=law 专利=patent 招聘/职位/岗位=job 简历=resume
工资/薪资=salary 房产/房屋/房子=house 租房/租=rent 汽车/车辆=car 设备=device 随机=random 单位=unit 加法/相加/求和=add+sum 减法=subtract
乘法/乘以=multiply 除法/除以=divide 平均=average 表达式=expression 方程=equation 矩阵=matrix 批量=batch 设计=design 思考/推理=reasoning
中国=china 美国=usa 日本=japan 谷歌=google 百度=baidu 必应=bing 微软=microsoft 苹果=apple 微信=wechat 微博=weibo 知乎=zhihu
抖音=douyin+tiktok 哔哩哔哩=bilibili 豆瓣=douban 淘宝=taobao 支付宝=alipay 高德=amap 飞书=feishu+lark 钉钉=dingtalk 推特=twitter
小红书=xiaohongshu 油管=youtube 腾讯=tencent 阿里云=aliyun
`;

export const GLOSSARY: ReadonlyMap<string, readonly string[]> = new Map(
  ENTRIES.trim()
    .split(/\s+/)
    .flatMap((entry) => {
      const [chinese = '', english = ''] = entry.split('=');
      return chinese.split('/').map((word) => [word, english.split('+')] as const);
    }),
);
