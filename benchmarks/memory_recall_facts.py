"""Model-written facts, each with a question in English and one in Chinese that it answers.

They were written before recall was tuned. Many questions share no keyword with their fact.
"""

# ruff: noqa: E501
_LINES = """
I am allergic to penicillin|Which antibiotics are unsafe for me?|我有什么药物过敏？
I work at Northwind Logistics|Who is my employer?|我在哪家公司上班？
My daughter Ivy was born on 14 May 2018|How old is Ivy?|我女儿的生日是哪天？
The spare house key is under the blue flowerpot|I'm locked out, how do I get in?|备用钥匙放在哪儿？
I drive a grey 2019 Subaru Outback|What car do I have?|我开的是什么车？
My blood type is O negative|What's my blood group?|我是什么血型？
I have been vegetarian since university|Do I eat meat?|我吃素多久了？
Our beagle is called Biscuit|What's my dog's name?|我家狗叫什么？
My passport expires in August 2029|When do I need to renew my passport?|我的护照什么时候到期？
The mortgage is with Halifax at 4.2% fixed|What rate is my home loan?|我的房贷利率是多少？
I take 50 mcg of levothyroxine for my thyroid|What medication am I on?|我的甲状腺药剂量是多少？
I wear size 43 shoes|What size trainers should I order?|我穿多大码的鞋？
My wife Helen is a veterinary surgeon|What does my wife do for a living?|我妻子是做什么工作的？
We got married on 3 September 2014|When is our anniversary?|我们的结婚纪念日是哪天？
I am afraid of heights|Do I have any phobias?|我害怕什么？
I studied geology at Durham|What is my degree in?|我大学学的什么专业？
The home wifi password is maple-river-88|How can a guest get online at my place?|家里的无线网密码是多少？
I play the cello in an amateur orchestra|Which instrument do I play?|我会什么乐器？
My dentist is Dr Okafor on Mill Street|Who should I see about a toothache?|我的牙医是谁？
I prefer aisle seats on flights|Where do I like to sit on a plane?|坐飞机我喜欢什么座位？
I support Nottingham Forest|Which football team am I a fan of?|我支持哪支球队？
My brother Tom emigrated to New Zealand|Which country does my brother live in?|我弟弟移民去哪儿了？
I quit smoking in 2016|When did I give up cigarettes?|我是哪年戒烟的？
The boiler is serviced every October by Heatwise|Who maintains our heating?|锅炉什么时候保养？
My salary is paid on the 25th of each month|When is payday?|我每月几号发工资？
I am learning Portuguese on Duolingo|Which foreign language am I studying?|我在学什么外语？
My marathon best is 3 hours 41 minutes|How fast have I run a marathon?|我的马拉松最好成绩是多少？
I take my coffee black with no sugar|How do I like my coffee?|我喝咖啡加糖吗？
My mother has type 2 diabetes|What illness does my mum have?|我妈妈有什么病？
The bike lock combination is 7359|How do I unlock my bicycle?|自行车锁的密码是多少？
I am left-handed|Which hand do I write with?|我是左撇子吗？
My manager is Priya Raman|Who do I report to?|我的上司是谁？
I grew up in a fishing village in Cornwall|Where did I spend my childhood?|我在哪里长大？
I donate £20 a month to the Red Cross|Which charity do I give to?|我每月捐多少钱？
My glasses prescription is -3.25 in both eyes|How short-sighted am I?|我的眼镜多少度？
I keep two beehives on the allotment|Do I make my own honey?|我养蜜蜂吗？
Our babysitter is Chloe from next door|Who can look after the kids tonight?|谁帮我们看孩子？
I broke my left wrist skiing in 2011|Have I ever had a fracture?|我骨折过吗？
My favourite novel is Middlemarch|Which book do I love most?|我最喜欢哪本小说？
The bins are collected on Tuesday mornings|When do I put the rubbish out?|哪天收垃圾？
I owe my cousin Dan £600|Do I have any debts to family?|我欠表哥多少钱？
I meditate for ten minutes after waking|What's my mindfulness routine?|我每天什么时候冥想？
My laptop is a ThinkPad X1 running Fedora|What computer do I use?|我的笔记本电脑是什么型号？
I get migraines from red wine|What triggers my headaches?|我喝什么会头疼？
Our will is held by Carter & Lowe solicitors|Which lawyer has my will?|我们的遗嘱存放在哪里？
I am writing a crime novel set in Lisbon|What is my book about?|我在写什么小说？
My pension is with Aviva|Where are my retirement savings?|我的养老金在哪家机构？
I cannot swim|Would I be safe in deep water?|我会游泳吗？
The water stopcock is behind the washing machine|A pipe burst, where do I turn the water off?|总水阀在哪里？
My son Leo is obsessed with dinosaurs|What present would Leo like?|我儿子对什么着迷？
I volunteer at the food bank on Saturdays|What community work do I do?|我在哪里做志愿者？
I am 183 cm tall|What's my height?|我身高多少？
Our honeymoon was in Sri Lanka|Where did we go after the wedding?|我们在哪里度的蜜月？
I get seasick on ferries|Is a boat trip a good idea for me?|我晕船吗？
The car insurance renews on 9 February with Admiral|When does my motor policy run out?|车险什么时候续保？
I collect vintage fountain pens|What do I collect?|我收藏什么？
My father was a train driver before he retired|What was my dad's job?|我爸爸退休前做什么？
I go to bed at half past ten|What time do I usually sleep?|我一般几点睡觉？
I am saving £15,000 for a loft conversion|What am I putting money aside for?|我在为什么存钱？
My frequent flyer number is BA 44192037|What's my airline loyalty number?|我的常旅客号码是多少？
Coriander tastes like soap to me|Which herb do I dislike?|我吃香菜吗？
I have asthma and carry an inhaler|Do I have any breathing problems?|我有哮喘吗？
My best friend is Marcus, whom I met at scouts|Who am I closest to among my friends?|我最好的朋友是谁？
The living room is painted in Farrow & Ball Pigeon|What colour are the lounge walls?|客厅刷的是什么漆？
I commute by tram, about 35 minutes each way|How do I get to the office?|我上班路上要多久？
I hold 0.4 bitcoin in a hardware wallet|Do I own any crypto?|我有多少比特币？
I am a Quaker|What is my religion?|我有什么宗教信仰？
My barber is Sal at Northside Cuts|Where do I get my hair done?|我在哪里理发？
I had my appendix removed at nineteen|What surgery have I had?|我做过什么手术？
My tax return is done by an accountant named Ruth|Who handles my taxes?|谁帮我报税？
I bake sourdough every Sunday|When do I make bread?|我什么时候烤面包？
I have a tattoo of a swallow on my shoulder|Do I have any body art?|我的纹身是什么图案？
Grandma Edith lives in Rosewood care home|Where can I visit my grandmother?|我奶奶住在哪家养老院？
My chess rating is about 1650|How strong am I at chess?|我的国际象棋等级分是多少？
The roof has twelve solar panels, fitted in 2022|Do we generate our own electricity?|屋顶的太阳能板是哪年装的？
I am lactose intolerant|Can I have dairy?|我能喝牛奶吗？
I shoot film on a Pentax K1000|Which camera do I own?|我用什么相机？
I get 28 days of annual leave|How much holiday am I entitled to?|我有多少天年假？
I snore and use a CPAP machine|How is my sleep apnoea treated?|我睡觉打呼噜吗？
My dream is to see the northern lights|What's on my bucket list?|我的梦想是什么？
我对芒果过敏|Which fruit must I stay away from?|哪种水果我不能吃？
我老家在湖南衡阳|Where is my hometown?|我是哪里人？
我家的橘猫叫年糕|What is my cat called?|我的宠物叫什么名字？
公积金每月缴存3200元|How much goes into my housing fund?|我的公积金一个月交多少？
户口本放在卧室衣柜的保险箱里|Where is the household registration book?|户口本在哪儿？
我爸有高血压，每天吃氨氯地平|What does my father take for blood pressure?|父亲在吃什么药？
我的车位是地下二层B217|Where is my parking space?|我的车停哪儿？
外婆的生日是农历八月初六|When is my grandma's birthday?|姥姥哪天过寿？
我吃不了辣|Can I handle spicy food?|川菜适合我吗？
我在准备注册会计师考试|Which exam am I preparing for?|我在考什么证？
侄女朵朵在实验小学读三年级|Which school does my niece attend?|朵朵上几年级？
我的腰椎间盘突出，不能久坐|What's wrong with my back?|我的腰有什么毛病？
房东姓郑，房租每季度交一次|How often do I pay the landlord?|租金多久付一次？
我最喜欢的歌手是陈奕迅|Who is my favourite singer?|我最爱听谁的歌？
我每周三晚上打羽毛球|When do I play badminton?|周三晚上我有什么运动？
招商银行信用卡每月8号还款|When is my credit card bill due?|信用卡还款日是几号？
我硕士毕业于武汉大学|Where did I do my master's?|我研究生在哪儿读的？
家里的门锁密码是582916|What's the code for the front door?|进家门要输什么数字？
我练了五年书法，主要写颜体|How long have I practised calligraphy?|我的毛笔字学的是哪一体？
岳母喜欢养兰花|What flowers does my mother-in-law grow?|给丈母娘送什么礼物好？
我的驾照是C2，只能开自动挡|Can I drive a manual?|我能开手动挡的车吗？
我定投了沪深300指数基金|Which index fund do I invest in?|我买了什么理财？
保洁阿姨每周五上午来打扫|When does the cleaner come?|钟点工什么时候上门？
我喝酒会脸红，基本不喝白酒|How do I react to alcohol?|我的酒量怎么样？
体检查出我尿酸偏高|What did my health check find?|我有痛风的风险吗？
我的工号是A20931|What is my employee ID?|我的员工编号是多少？
我每天午饭后睡二十分钟|Do I take naps?|我有午休的习惯吗？
爷爷参加过抗美援朝|Did my grandfather serve in a war?|我祖父当过兵吗？
我属龙，天蝎座|What's my star sign?|我的生肖是什么？
我在阳台上种了小番茄和薄荷|What am I growing on the balcony?|我种了什么菜？
我给全家买了平安的重疾险|Do we have critical illness cover?|家里人有什么保险？
我的手机是华为Mate 60|Which phone do I use?|我用的什么牌子的手机？
我最爱吃的早餐是热干面|What do I like for breakfast?|早饭我最想吃什么？
我在做一个记账小程序的副业|What's my side project?|我业余在开发什么？
大学室友阿凯借了我两万块|Who borrowed money from me?|谁还欠着我的钱？
我的雅思成绩是7.5分|What did I score on IELTS?|我的英语考了多少分？
净水器滤芯每半年换一次|How often is the water filter replaced?|滤芯多久要更换？
我怕蛇|Which animal scares me?|我最恐惧什么动物？
姑姑在义乌做小商品批发|What business is my aunt in?|姑姑做什么生意？
我是红绿色弱|Am I colour-blind?|我分得清颜色吗？
每年清明我都回乡扫墓|When do I visit the family graves?|我什么时候去祭祖？
我玩原神，主力角色是胡桃|Which video game do I play?|我平时打什么游戏？
宽带是电信的千兆套餐|Who is our internet provider?|家里网速是多少？
我的衬衫穿41码|What's my shirt size?|买衬衣该选多大号？
我考了潜水证，最深下过30米|Am I a certified diver?|我潜水最深到过多少？
我种了两颗牙，在左下方|Do I have dental implants?|我做过种植牙吗？
女儿的钢琴老师是周老师|Who teaches my daughter piano?|孩子跟谁学琴？
我打算五十五岁退休后去大理住|What are my retirement plans?|我以后想去哪儿养老？
我会说粤语和一点客家话|Can I speak Cantonese?|我会哪些方言？
我睡前要泡脚|What do I do before bed?|我睡觉前有什么习惯？
我的车牌是浙A·7K392|What is my licence plate?|我的车牌号是多少？
我最喜欢的电影是《霸王别姬》|Which film do I like best?|我最爱哪部片子？
我只喝熟普洱，绿茶伤胃|What kind of tea do I drink?|我平时喝什么茶？
我的劳动合同明年六月到期|When does my employment contract end?|我什么时候要续签合同？
我有过敏性鼻炎，春天最严重|Do I get hay fever?|我为什么春天老打喷嚏？
快递一般放在小区东门的驿站|Where are my parcels left?|我去哪儿取包裹？
我的拿手菜是红烧肉|What dish do I cook best?|我最会做什么菜？
我献过六次血|How many times have I given blood?|我参加过无偿献血吗？
年终奖一般是三个月工资|How big is my annual bonus?|年底能拿多少奖金？
我骑小牛电动车接送孩子|How do I do the school run?|我怎么送娃上学？
我的论文研究锂电池回收|What is my thesis on?|我的研究课题是什么？
我和老婆是在青海湖骑行时认识的|How did I meet my wife?|我和爱人怎么相识的？
物业费每年4800元|How much is the property management fee?|一年要给物业交多少钱？
我周末喜欢去水库钓鱼|Where do I go fishing?|我喜欢去哪里垂钓？
我的目标是年底减到65公斤|What's my target weight?|我的减肥目标是多少？
我不吃动物内脏|Do I eat offal?|我吃猪肝和肥肠吗？
我的网名叫半山听雨|What is my online nickname?|我在网上用什么昵称？
照片都备份在家里的群晖NAS上|Where are my photos backed up?|我的相片存在哪里？
我晚上失眠时会听相声|What do I listen to when I can't sleep?|睡不着的时候我怎么办？
我的日本签证是五年多次往返|Do I have a visa for Japan?|我去日本还要办签证吗？
My niece Amy is getting married in Bath next spring|Whose wedding is coming up?|谁要结婚了？
I lease a storage unit on Dock Road for £45 a month|Where do I keep my extra furniture?|我租的仓库多少钱？
I have tinnitus in my right ear|Is anything wrong with my hearing?|我有耳鸣吗？
My ring size is R|What size ring fits me?|我戴多大的戒指？
I chair the school's parent association|What is my role at the school?|我在家委会担任什么职务？
The fuse box is in the cupboard under the stairs|The power tripped, where do I reset it?|配电箱在哪里？
I paid off my student loan in 2021|Do I still owe anything for university?|我的助学贷款还清了吗？
I brew my own beer in the garage|What do I make in the garage?|我会自己酿酒吗？
My therapist sees me every other Thursday|How often is my counselling?|我多久做一次心理咨询？
I hold Irish and British citizenship|What nationality am I?|我是什么国籍？
My middle name is Alastair|What's my middle name?|我的中间名是什么？
I once climbed Kilimanjaro|What's the highest mountain I've been up?|我登过什么高山？
The tortoise hibernates from November to March|When does our tortoise sleep for the winter?|乌龟什么时候冬眠？
I wear Terre d'Hermès|Which fragrance do I use?|我用什么香水？
I never take meetings before ten|How early can a call be booked with me?|我最早几点能开会？
My first job was delivering newspapers|How did I first earn money?|我的第一份工作是什么？
I am a registered organ donor|What happens to my organs if I die?|我登记过器官捐献吗？
Our tent sleeps four and is kept in the shed|Where's the camping gear?|帐篷放在哪里？
I have three points on my licence for speeding|Do I have any driving offences?|我因为超速被扣了几分？
I knit scarves for everyone at Christmas|What handmade gifts do I give?|圣诞节我送大家什么？
My golf handicap is 18|How good am I at golf?|我的高尔夫差点是多少？
I had a tetanus booster in 2023|Are my vaccinations up to date?|我哪年打的破伤风疫苗？
I host a podcast about local history|What is my show about?|我的播客讲什么？
Wool makes my skin itch|Which fabric should I avoid?|我不能穿什么面料？
I inherited a cottage in Wales from my uncle|Do I own a second home?|我继承了什么房产？
My emergency contact is my sister Jo|Who should be called if I have an accident?|我的紧急联系人是谁？
I do the cryptic crossword on the train|Which puzzles do I enjoy?|我在火车上玩什么？
The printer takes HP 305 cartridges|Which ink should I buy?|打印机用什么墨盒？
I am dyslexic|Do I have a learning difficulty?|我有阅读障碍吗？
I ride a Triumph Bonneville in summer|What motorbike do I have?|我骑什么摩托车？
我的社保在杭州缴了九年|How long have I paid social security?|我的五险交了多少年？
我每天早上练八段锦|What exercise do I do in the morning?|我晨练做什么？
舅舅是县医院的外科医生|Is any relative of mine a doctor?|亲戚里谁是大夫？
我在学做陶艺，每月去两次工作室|How often do I go to pottery class?|我在学什么手工？
我的床垫要硬的，软床睡了腰疼|What kind of mattress suits me?|我适合睡什么样的床？
我高考考了628分|What was my college entrance exam score?|我当年高考成绩怎么样？
我有胆结石，医生建议少吃油腻|Why should I avoid greasy food?|我的胆有什么问题？
家里的鱼缸养了六条孔雀鱼|What's in our aquarium?|我养了什么鱼？
我每月给父母转3000元生活费|How much do I send my parents?|我每个月孝敬爸妈多少钱？
我坐高铁喜欢靠窗|Which seat do I prefer on trains?|订火车票给我选什么位置？
新房是89平米的三居室|How big is the new flat?|我的房子多大面积？
我的婚戒在三亚海边弄丢了|What happened to my wedding ring?|我的戒指是在哪儿丢的？
我是独生子|Do I have siblings?|我有兄弟姐妹吗？
我做过近视激光手术|Have I had laser eye surgery?|我的眼睛动过手术吗？
我最喜欢墨绿色|What's my favourite colour?|我偏爱什么颜色？
我在B站做木工视频，有两万粉丝|How many followers does my channel have?|我做的自媒体是什么内容？
宝宝喝的是爱他美三段奶粉|Which formula does the baby drink?|孩子的奶粉是什么牌子？
我去西藏时高原反应很严重|Do I get altitude sickness?|我去高海拔地区会不舒服吗？
我下围棋是业余三段|What's my rank in Go?|我的围棋什么水平？
我用双拼输入法打字|Which input method do I type with?|我用什么输入法？
"""
# Each is a fact, a question in English and a question in Chinese.
FACTS = [tuple(line.split("|")) for line in _LINES.strip().splitlines()]
